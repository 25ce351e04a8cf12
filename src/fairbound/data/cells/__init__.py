"""What a cell holds: a number, a date, a word or nothing."""

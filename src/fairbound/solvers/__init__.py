"""Arrays in; numbers and a certificate out."""

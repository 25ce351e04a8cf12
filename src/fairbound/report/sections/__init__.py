"""Each module words one part of a result: its findings, and its section of the page."""

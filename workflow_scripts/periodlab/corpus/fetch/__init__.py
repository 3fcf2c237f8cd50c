"""Downloads and unpacks the texts that a corpus lists."""

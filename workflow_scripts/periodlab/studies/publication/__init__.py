"""The report and the archive, which gather every study."""

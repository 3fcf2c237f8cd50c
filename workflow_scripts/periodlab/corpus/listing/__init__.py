"""Which texts a corpus holds, found without reading any."""

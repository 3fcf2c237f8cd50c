"""The fact gate, which decides whether a rewrite says what its source says."""

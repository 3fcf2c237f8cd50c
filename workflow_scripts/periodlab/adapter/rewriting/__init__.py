"""Best-of-k rewriting of passages, files and corpora."""

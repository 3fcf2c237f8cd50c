"""Statistics on arrays, which know nothing of jobs or studies."""

"""What the rules need to know, and how a run is kept true to its inputs."""

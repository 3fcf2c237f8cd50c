"""What all figures and pages share: style, captions, exhibits and provenance."""

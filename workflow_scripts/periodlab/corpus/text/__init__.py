"""From paragraphs to normalised, sampled prose."""

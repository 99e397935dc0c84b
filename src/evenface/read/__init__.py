"""Files and frames in, checked model types out."""

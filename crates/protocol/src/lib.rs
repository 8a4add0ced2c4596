//! Frames, errors, and each method and tool declared once.

"""What any step needs from its process: safe writes, progress, optional packages."""

"""What is kept on disk: a study's folder, and the file of a calibration."""

"""Ways to deal rows into training, calibration and test rows, whatever their origin."""

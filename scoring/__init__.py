"""Pure functions: grading, metrics, ratings and calibration."""

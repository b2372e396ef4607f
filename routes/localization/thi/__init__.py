"""Routes by skyline: Temporal Height Images, Affine SIFT and a bag of features. No learned model."""

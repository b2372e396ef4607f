"""The method of Chin, Goh and Lim. Their keypoint trails are called trails here; a trail is always GPS."""

"""What users wrote and stored with earlier releases still works."""

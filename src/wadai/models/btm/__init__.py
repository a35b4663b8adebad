"""The Biterm Topic Model."""

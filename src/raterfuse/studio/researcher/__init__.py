"""The researcher's page: progress, agreement so far, and the export."""

"""What the sections share: which runs may be compared, whether their differences hold, and quoted figures."""

"""The toolkit for a page: sections, tables, figures and their exports."""

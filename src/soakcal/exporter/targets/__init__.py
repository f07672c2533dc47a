"""The file formats. Each writes a bundle of tables, and reads its own files back."""

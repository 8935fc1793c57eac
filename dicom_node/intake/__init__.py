"""Taking images in, and telling when a study is whole."""

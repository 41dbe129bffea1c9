"""What a dataset's folders and label files say of its splits and labels, be it a folder, a tar or a zip."""

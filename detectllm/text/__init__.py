"""Files to clean prose with offsets: `formats` reads a file, `prose` picks what is scored."""

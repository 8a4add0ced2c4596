(uri) @path

(import path: (_) @path)

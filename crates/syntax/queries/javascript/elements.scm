; An element in lower case is HTML's.
([(jsx_opening_element name: (identifier) @text)
  (jsx_closing_element name: (identifier) @text)
  (jsx_self_closing_element name: (identifier) @text)]
 (#match? @text "^[a-z]"))
; Astro takes `{name}` for a whole attribute.
(jsx_opening_element (jsx_expression (identifier) @braced))
(jsx_self_closing_element (jsx_expression (identifier) @braced))

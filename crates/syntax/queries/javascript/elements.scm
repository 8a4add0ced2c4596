; An element in lower case is HTML's.
([(jsx_opening_element name: (identifier) @text)
  (jsx_closing_element name: (identifier) @text)
  (jsx_self_closing_element name: (identifier) @text)]
 (#match? @text "^[a-z]"))

# Prints the path, name, first line and last line of each class, module, method and constant.

def report(path, node)
  return unless node.is_a?(RubyVM::AbstractSyntaxTree::Node)

  name = case node.type
         when :DEFN then node.children[0]
         when :DEFS then node.children[1]
         when :CLASS, :MODULE then node.children[0].children.last
         when :CDECL then node.children.find { |child| child.is_a?(Symbol) }
         end
  # A constant's node leaves out the text of its heredoc.
  last = node.type == :CDECL ? "" : node.last_lineno
  puts [path, name, node.first_lineno, last].join("\t") if name
  node.children.each { |child| report(path, child) }
end

ARGV.each do |path|
  report(path, RubyVM::AbstractSyntaxTree.parse_file(path))
rescue SyntaxError
  warn "Ruby cannot parse #{path}"
end

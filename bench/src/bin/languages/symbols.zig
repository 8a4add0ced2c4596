//! Prints the path, name, line and last line of each function and each member of a container.

const std = @import("std");
const Ast = std.zig.Ast;

fn report(path: []const u8, tree: Ast, members: []const Ast.Node.Index, is_struct: bool) void {
    for (members) |member| {
        var one: [1]Ast.Node.Index = undefined;
        var two: [2]Ast.Node.Index = undefined;
        const variable = tree.fullVarDecl(member);
        const name = if (tree.fullFnProto(&one, member)) |function|
            function.name_token orelse continue
        else if (variable) |it|
            it.ast.mut_token + 1
        else if (tree.fullContainerField(member)) |field|
            // The fields of a tuple have no names.
            if (is_struct and field.ast.tuple_like) continue else field.ast.main_token
        else
            continue;
        const line = tree.tokenLocation(0, name).line + 1;
        // A variable's node leaves out its semicolon.
        const last = tree.tokenLocation(0, tree.lastToken(member) + @intFromBool(variable != null)).line + 1;
        const spelling = std.mem.trim(u8, tree.tokenSlice(name), "@\"");
        if (std.mem.eql(u8, spelling, "_")) continue;
        _ = std.c.printf("%.*s\t%.*s\t%zu\t%zu\n", @as(c_int, @intCast(path.len)), path.ptr, @as(c_int, @intCast(spelling.len)), spelling.ptr, line, last);
        const value = (variable orelse continue).ast.init_node.unwrap() orelse continue;
        if (tree.fullContainerDecl(&two, value)) |container| {
            const keyword = tree.tokenTag(container.ast.main_token);
            report(path, tree, container.ast.members, keyword == .keyword_struct);
        }
    }
}

pub fn main(init: std.process.Init) !void {
    const memory = init.arena.allocator();
    for ((try init.minimal.args.toSlice(memory))[1..]) |path| {
        const text = try std.Io.Dir.cwd().readFileAllocOptions(init.io, path, memory, .unlimited, .of(u8), 0);
        const tree = try Ast.parse(memory, text, .{});
        if (tree.errors.len == 0) report(path, tree, tree.rootDecls(), true);
    }
}

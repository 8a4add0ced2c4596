const std = @import("std");
const limit = 10;
var count: u32 = 0;

/// A cart.
pub const Cart = struct {
    items: []Item,
    const Self = @This();

    pub fn total(self: Self) u32 {
        const local = '{';
        return local + self.items.len;
    }
};

const Status = enum(u8) { open, paid };
const Value = union(enum) { number: u32 };
const Error = error{ Empty, Full };
const Handle = opaque {};

extern fn native(a: u32) void;

pub fn List(comptime T: type) type {
    return struct {
        pub fn first() T {}
    };
}

test "sums" {
    const text =
        \\ it's {
    ;
}

test List {}

import Foundation
@testable import ShopData

let limit = 10
typealias Items = [Item]

/// A cart.
@MainActor
public final class Cart<T>: Base {
    private var note = "a \(limit) b", spare = 1
    var count: Int {
        let local = 1
        return local
    }

    init(size: Int) {}
    deinit {}
    subscript(index: Int) -> T? { nil }

    static func == (a: Cart, b: Cart) -> Bool { true }

    func price(of item: Item) async throws -> Int {
        return Tax.of(#"a "b" \"#)
    }
}

struct Point { var x: Int }
actor Store {}

protocol Priced {
    associatedtype Unit
    var unit: Unit { get }
    func price() -> Int
}

enum Status {
    case open, paid(Int)
    case lost
}

extension Shop.Cart: Priced {
    func clear() {}
}

macro stringify(_ a: Int) = #externalMacro(module: "A", type: "B")

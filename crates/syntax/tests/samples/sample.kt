package shop.core

import shop.data.Table
import shop.util.*
import shop.util.money as cash

const val LIMIT = 10
typealias Items = List<Item>

/** A cart. */
@Serializable
class Cart<T>(val owner: String, size: Int) : Base(), Priced {
    private var note = "a ${owner.length} $owner"
    val count: Int
        get() = 1

    constructor() : this("", 0)

    init {
        val local = 1
    }

    override fun price(): Int {
        fun twice(a: Int) = a * 2
        return Tax.of(twice(1))
    }

    companion object {
        fun empty() = Cart<Int>()
    }
}

interface Priced {
    fun price(): Int
}

enum class Status {
    OPEN,
    PAID,
}

object Registry

@Test
fun `sums its items`() {
}

fun String.shout(): String = uppercase()

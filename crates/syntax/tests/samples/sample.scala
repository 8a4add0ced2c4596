package shop.core

import shop.data.Table
import shop.util.{Money, Tax => Duty}
import shop.more._

/** A cart. */
@deprecated
final case class Cart[T](owner: String, size: Int) extends Base {
  private var note = s"a ${owner.length} $owner"
  type Items = List[Item]

  def price(a: Int): Int = {
    val local = 'a'
    Duty.of(a)
  }

  def +(other: Cart[T]) = this
}

trait Priced {
  val unit: String
  def price: Int
}

object Cart:
  val limit = 10

  def empty =
    Cart("", 0)
  end empty

  given ordering: Ordering[Int] = ???

enum Status:
  case Open, Lost
  case Paid(sum: Int)

extension (text: String)
  def shout = text.toUpperCase

package object util {}

require "json"
require_relative "cart/item"

LIMIT = 10

module Shop
  # A cart.
  class Cart::Base < Record
    attr_reader :items, :owner
    attr_accessor :note
    Point = Struct.new(:x) do
      def norm = x.abs
    end

    def self.load(path)
      count = 1
      new(<<~JSON)
        { "end": #{count} }
      JSON
    end

    class << self
      def build; end
    end

    def empty?
      items.empty? if items
    end
    alias blank? empty?
    alias_method :none?, :empty?

    def total=(value)
      @total = value
    end

    def <=>(other) = 0

    private def secret
      %w[a b].map { |it| it =~ /[(]/ }
    end

    define_method(:clear) { items.clear }
    scope :paid, -> { where(paid: true) }
  end
end

RSpec.describe Shop::Cart do
  it "starts empty" do
  end
end

task :release do
end

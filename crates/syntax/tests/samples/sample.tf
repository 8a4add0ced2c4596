terraform {
  required_version = ">= 1"
}

provider "aws" {}

variable "region" {
  default = "a ${lower("B")} $${c"
}

locals {
  name = "shop"
  policy = <<-JSON
    { "a": ${var.region}
  JSON
}

# The network.
resource "aws_vpc" "main" {
  tags {
    a = 1
  }
}

data "aws_ami" "base" {}

module "cart" {
  source = "./modules/cart"
}

output "id" {
  value = aws_vpc.main.id
}

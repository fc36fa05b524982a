variable "revision" {
  type = number
}

locals {
  later = var.revision == 2
  tags  = { Revision = var.revision }
}

data "aws_availability_zones" "all" {}

resource "aws_vpc" "main" {
  cidr_block           = "10.40.0.0/16"
  enable_dns_hostnames = true
}

resource "aws_internet_gateway" "main" {
  vpc_id = aws_vpc.main.id
}

resource "aws_subnet" "data" {
  count             = 3
  vpc_id            = aws_vpc.main.id
  cidr_block        = cidrsubnet(aws_vpc.main.cidr_block, 8, count.index)
  availability_zone = data.aws_availability_zones.all.names[count.index]
}

resource "aws_security_group" "data" {
  count  = 2
  name   = "data-${count.index}"
  vpc_id = aws_vpc.main.id
}

locals {
  groups = slice(aws_security_group.data[*].id, 0, var.revision)
}

resource "aws_kms_key" "data" {
  deletion_window_in_days = 7
}

resource "aws_sns_topic" "events" {
  name = "data-events"
}

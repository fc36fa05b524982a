variable "pool" {}

provider "aws" {}

resource "aws_vpc_ipam_pool_cidr_allocation" "this" {
  ipam_pool_id   = var.pool
  netmask_length = 24
}

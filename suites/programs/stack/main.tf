provider "aws" {}

module "network" {
  source = "./modules/network"
}

module "nat" {
  source         = "./modules/nat-instance"
  vpc_id         = module.network.vpc_id
  subnet_id      = module.network.public_subnet_id
  route_table_id = module.network.private_route_table_id
}

output "nat_address" {
  value = module.nat.address
}

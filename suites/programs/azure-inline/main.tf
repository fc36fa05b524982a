variable "name" {}

variable "addresses" {
  default = 1
}

provider "azurerm" {
  features {}
}

resource "azurerm_resource_group" "this" {
  name     = var.name
  location = "eastus"
}

resource "azurerm_public_ip" "nat" {
  count               = var.addresses
  name                = "nat-${count.index}"
  resource_group_name = azurerm_resource_group.this.name
  location            = azurerm_resource_group.this.location
  allocation_method   = "Static"
  sku                 = "Standard"
}

resource "azurerm_nat_gateway" "this" {
  name                  = "nat"
  resource_group_name   = azurerm_resource_group.this.name
  location              = azurerm_resource_group.this.location
  public_ip_address_ids = azurerm_public_ip.nat[*].id
}

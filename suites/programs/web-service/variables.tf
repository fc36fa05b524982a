variable "name" {
  type    = string
  default = "shop"
}

variable "environment" {
  type    = string
  default = "staging"
}

variable "domain" {
  type    = string
  default = "shop.chaos-example.net"
}

variable "cidr" {
  type    = string
  default = "10.60.0.0/16"
}

variable "image_tag" {
  type    = string
  default = "1.0.0"
}

variable "container_port" {
  type    = number
  default = 8080
}

variable "keep_final_snapshot" {
  description = "Whether deleting the database leaves a snapshot, as it would in production."
  type        = bool
  default     = false
}

locals {
  prefix = "${var.name}-${var.environment}"
  zones  = slice(data.aws_availability_zones.available.names, 0, 2)
  tags   = { Service = var.name, Environment = var.environment }
}

data "aws_availability_zones" "available" {
  state = "available"
}

data "aws_region" "current" {}

terraform {
  required_providers {
    archive = { source = "hashicorp/archive" }
    aws     = { source = "hashicorp/aws" }
  }
}

variable "name" {
  type    = string
  default = "guest-book"
}

variable "domain" {
  type    = string
  default = "guest-book.example.org"
}

locals {
  tags = { Project = var.name }
}

provider "aws" {
  default_tags {
    tags = local.tags
  }
}

# CloudFront takes its certificate only from this region.
provider "aws" {
  alias  = "us_east_1"
  region = "us-east-1"

  default_tags {
    tags = local.tags
  }
}

output "site_url" {
  value = "https://${var.domain}"
}

output "api_url" {
  value = "https://${aws_route53_record.api.fqdn}"
}

output "distribution_id" {
  value = aws_cloudfront_distribution.site.id
}

variable "revision" {
  type    = number
  default = 1
}

data "aws_caller_identity" "current" {}

locals {
  second  = var.revision == 2
  account = data.aws_caller_identity.current.account_id
  pull = jsonencode({
    Version = "2012-10-17"
    Statement = [{
      Sid       = "Pull"
      Effect    = "Allow"
      Principal = { AWS = "arn:aws:iam::${local.account}:root" }
      Action    = concat(["ecr:BatchGetImage", "ecr:GetDownloadUrlForLayer"], local.second ? ["ecr:ListImages"] : [])
    }]
  })
  expiry = jsonencode({
    rules = [
      {
        rulePriority = 1
        description  = "Drop what was never tagged"
        selection    = { tagStatus = "untagged", countType = "sinceImagePushed", countUnit = "days", countNumber = 14 }
        action       = { type = "expire" }
      },
      {
        rulePriority = 2
        selection    = { tagStatus = "tagged", tagPrefixList = ["v"], countType = "imageCountMoreThan", countNumber = 30 * var.revision }
        action       = { type = "expire" }
      },
    ]
  })
}

resource "aws_ecr_repository" "orders" {
  name                 = "shop/orders"
  image_tag_mutability = local.second ? "IMMUTABLE" : "MUTABLE"
  force_delete         = true

  image_scanning_configuration {
    scan_on_push = !local.second
  }

  tags = local.second ? { Team = "platform" } : { Team = "orders", Tier = "web" }
}

resource "aws_ecr_repository" "payments" {
  name = "shop/payments"

  encryption_configuration {
    encryption_type = "KMS"
  }
}

resource "aws_ecr_lifecycle_policy" "orders" {
  repository = aws_ecr_repository.orders.name
  policy     = local.expiry
}

resource "aws_ecr_repository_policy" "orders" {
  repository = aws_ecr_repository.orders.name
  policy     = local.pull
}

data "aws_ecr_repository" "orders" {
  name = aws_ecr_repository.orders.id
}

resource "aws_ecr_pull_through_cache_rule" "kubernetes" {
  ecr_repository_prefix = "kubernetes"
  upstream_registry_url = "registry.k8s.io"
}

resource "aws_ecr_repository_creation_template" "kubernetes" {
  prefix               = "kubernetes"
  description          = "Cached images, revision ${var.revision}"
  applied_for          = ["PULL_THROUGH_CACHE"]
  image_tag_mutability = local.second ? "IMMUTABLE" : "MUTABLE"
  repository_policy    = local.pull
  lifecycle_policy     = local.expiry
}

resource "aws_ecr_registry_policy" "this" {
  policy = jsonencode({
    Version = "2012-10-17"
    Statement = [{
      Sid       = "Replicate${var.revision}"
      Effect    = "Allow"
      Principal = { AWS = "arn:aws:iam::${local.account}:root" }
      Action    = "ecr:ReplicateImage"
      Resource  = "arn:aws:ecr:us-east-1:${local.account}:repository/*"
    }]
  })
}

resource "aws_ecr_registry_scanning_configuration" "this" {
  scan_type = local.second ? "ENHANCED" : "BASIC"

  rule {
    scan_frequency = local.second ? "CONTINUOUS_SCAN" : "SCAN_ON_PUSH"
    repository_filter {
      filter      = "shop/*"
      filter_type = "WILDCARD"
    }
  }
}

resource "aws_ecr_replication_configuration" "this" {
  replication_configuration {
    rule {
      destination {
        region      = local.second ? "eu-north-1" : "ap-south-1"
        registry_id = local.account
      }
      repository_filter {
        filter      = "shop"
        filter_type = "PREFIX_MATCH"
      }
    }
  }
}

data "aws_ecr_repositories" "all" {
  depends_on = [aws_ecr_repository.orders]
}

data "aws_ecr_authorization_token" "this" {}

data "aws_ecr_pull_through_cache_rule" "kubernetes" {
  ecr_repository_prefix = aws_ecr_pull_through_cache_rule.kubernetes.id
}

data "aws_ecr_repository_creation_template" "kubernetes" {
  prefix = aws_ecr_repository_creation_template.kubernetes.id
}

data "aws_ecr_lifecycle_policy_document" "payments" {
  rule {
    priority = 1
    selection {
      tag_status   = "any"
      count_type   = "imageCountMoreThan"
      count_number = 10 * var.revision
    }
  }
}

resource "aws_ecr_lifecycle_policy" "payments" {
  repository = aws_ecr_repository.payments.name
  policy     = data.aws_ecr_lifecycle_policy_document.payments.json
}

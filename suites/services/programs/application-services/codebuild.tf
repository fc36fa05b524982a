resource "aws_codebuild_source_credential" "github" {
  server_type = "GITHUB"
  auth_type   = "PERSONAL_ACCESS_TOKEN"
  token       = "not-a-real-token"
}

resource "aws_codebuild_project" "repository" {
  name                   = "chaos-repository"
  description            = "Revision ${var.revision}"
  service_role           = aws_iam_role.services.arn
  build_timeout          = 10 * var.revision
  badge_enabled          = true
  source_version         = "main"
  concurrent_build_limit = local.first ? 2 : null
  tags                   = local.tags

  source {
    type                = "GITHUB"
    location            = "https://github.com/example/app.git"
    git_clone_depth     = 1
    report_build_status = true
    git_submodules_config {
      fetch_submodules = true
    }
  }

  artifacts {
    type     = "S3"
    location = aws_s3_bucket.data.bucket
  }

  cache {
    type  = "LOCAL"
    modes = ["LOCAL_DOCKER_LAYER_CACHE", "LOCAL_SOURCE_CACHE"]
  }

  environment {
    type            = "LINUX_CONTAINER"
    compute_type    = "BUILD_GENERAL1_SMALL"
    image           = "aws/codebuild/standard:7.0"
    privileged_mode = true

    environment_variable {
      name  = "REVISION"
      value = var.revision
    }
  }

  logs_config {
    cloudwatch_logs {
      group_name = "builds"
    }
  }

  dynamic "vpc_config" {
    for_each = local.first ? [1] : []
    content {
      vpc_id             = aws_vpc.main.id
      subnets            = aws_subnet.private[*].id
      security_group_ids = [aws_security_group.main.id]
    }
  }
}

resource "aws_codebuild_webhook" "pushes" {
  project_name = aws_codebuild_project.repository.name
  build_type   = "BUILD"
  depends_on   = [aws_codebuild_source_credential.github]

  filter_group {
    filter {
      type    = "EVENT"
      pattern = "PUSH"
    }
    filter {
      type    = "HEAD_REF"
      pattern = "^refs/heads/v${var.revision}$"
    }
  }
}

resource "aws_codebuild_project" "pipeline" {
  name         = "chaos-pipeline"
  service_role = aws_iam_role.services.arn

  source {
    type      = "CODEPIPELINE"
    buildspec = "build-${var.revision}.yml"
  }

  artifacts {
    type = "CODEPIPELINE"
  }

  environment {
    type         = "LINUX_CONTAINER"
    compute_type = "BUILD_GENERAL1_SMALL"
    image        = "aws/codebuild/standard:7.0"
  }
}

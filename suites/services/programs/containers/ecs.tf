resource "aws_iam_role" "execution" {
  name = "web-execution"
  assume_role_policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = "sts:AssumeRole", Principal = { Service = "ecs-tasks.amazonaws.com" } }]
  })
}

resource "aws_ecs_cluster" "main" {
  name = "main"
  tags = local.tags

  setting {
    name  = "containerInsights"
    value = var.revision == 1 ? "disabled" : "enabled"
  }

  configuration {
    execute_command_configuration {
      logging = var.revision == 1 ? "DEFAULT" : "NONE"
    }
  }
}

resource "aws_ecs_capacity_provider" "workers" {
  name = "workers"
  tags = local.tags

  auto_scaling_group_provider {
    auto_scaling_group_arn = aws_autoscaling_group.workers.arn

    managed_scaling {
      status          = "ENABLED"
      target_capacity = 80 + var.revision
    }
  }
}

resource "aws_ecs_cluster_capacity_providers" "main" {
  cluster_name       = aws_ecs_cluster.main.name
  capacity_providers = ["FARGATE", "FARGATE_SPOT", aws_ecs_capacity_provider.workers.name]

  default_capacity_provider_strategy {
    capacity_provider = "FARGATE"
    weight            = var.revision
  }
}

resource "aws_ecs_task_definition" "web" {
  family                   = "web"
  network_mode             = "awsvpc"
  requires_compatibilities = ["FARGATE"]
  cpu                      = 256
  memory                   = 512
  execution_role_arn       = aws_iam_role.execution.arn
  tags                     = local.tags

  container_definitions = jsonencode([{
    name         = "app"
    image        = "nginx:1.2${var.revision}"
    portMappings = [{ containerPort = 80 }]
    environment  = [{ name = "MODE", value = "test" }]
    mountPoints  = [{ sourceVolume = "scratch", containerPath = "/scratch" }]
    healthCheck  = { command = ["CMD", "true"] }
  }])

  volume {
    name = "scratch"
  }

  lifecycle {
    create_before_destroy = true
  }
}

resource "aws_ecs_service" "web" {
  name                  = "web"
  cluster               = aws_ecs_cluster.main.id
  task_definition       = aws_ecs_task_definition.web.arn
  desired_count         = 1 + var.revision
  launch_type           = "FARGATE"
  wait_for_steady_state = true
  tags                  = local.tags

  network_configuration {
    subnets         = aws_subnet.main[*].id
    security_groups = [aws_security_group.main.id]
  }

  deployment_circuit_breaker {
    enable   = true
    rollback = var.revision == 2
  }
}

resource "aws_ecs_service" "external" {
  name          = "external"
  cluster       = aws_ecs_cluster.main.id
  desired_count = 2

  deployment_controller {
    type = "EXTERNAL"
  }
}

resource "aws_ecs_task_definition" "worker" {
  family                = "worker"
  container_definitions = jsonencode([{ name = "worker", image = "busybox", memory = 64, portMappings = [{ containerPort = 80 }] }])
}

resource "aws_ecs_task_set" "blue" {
  cluster         = aws_ecs_cluster.main.id
  service         = aws_ecs_service.external.id
  task_definition = aws_ecs_task_definition.worker.arn
  launch_type     = "EC2"
  force_delete    = true
  tags            = local.tags

  scale {
    value = 50 * var.revision
  }
}

resource "aws_ecs_tag" "owner" {
  resource_arn = aws_ecs_service.tagged.id
  key          = "owner"
  value        = "team-${var.revision}"
}

resource "aws_ecs_service" "tagged" {
  name                = "agent"
  cluster             = aws_ecs_cluster.main.id
  task_definition     = aws_ecs_task_definition.worker.arn
  launch_type         = "EC2"
  scheduling_strategy = "DAEMON"

  lifecycle {
    ignore_changes = [tags, tags_all]
  }
}

resource "aws_appautoscaling_target" "web" {
  service_namespace  = "ecs"
  scalable_dimension = "ecs:service:DesiredCount"
  resource_id        = "service/${aws_ecs_cluster.main.name}/${aws_ecs_service.web.name}"
  min_capacity       = 1
  max_capacity       = 4 * var.revision
  tags               = local.tags
}

resource "aws_appautoscaling_policy" "cpu" {
  name               = "cpu"
  policy_type        = "TargetTrackingScaling"
  service_namespace  = aws_appautoscaling_target.web.service_namespace
  scalable_dimension = aws_appautoscaling_target.web.scalable_dimension
  resource_id        = aws_appautoscaling_target.web.resource_id

  target_tracking_scaling_policy_configuration {
    target_value = 50 + var.revision

    predefined_metric_specification {
      predefined_metric_type = "ECSServiceAverageCPUUtilization"
    }
  }
}

resource "aws_appautoscaling_policy" "steps" {
  name               = "steps"
  service_namespace  = aws_appautoscaling_target.web.service_namespace
  scalable_dimension = aws_appautoscaling_target.web.scalable_dimension
  resource_id        = aws_appautoscaling_target.web.resource_id

  step_scaling_policy_configuration {
    adjustment_type         = "ChangeInCapacity"
    cooldown                = 60
    metric_aggregation_type = "Average"

    step_adjustment {
      metric_interval_lower_bound = 0
      scaling_adjustment          = var.revision
    }
  }
}

resource "aws_appautoscaling_scheduled_action" "night" {
  name               = "night"
  schedule           = "cron(0 2${var.revision} * * ? *)"
  service_namespace  = aws_appautoscaling_target.web.service_namespace
  scalable_dimension = aws_appautoscaling_target.web.scalable_dimension
  resource_id        = aws_appautoscaling_target.web.resource_id

  scalable_target_action {
    min_capacity = 1
    max_capacity = 2
  }
}

data "aws_ecs_cluster" "main" {
  cluster_name = aws_ecs_cluster.main.name
}

data "aws_ecs_clusters" "all" {
  depends_on = [aws_ecs_cluster.main]
}

data "aws_ecs_service" "web" {
  cluster_arn  = aws_ecs_cluster.main.arn
  service_name = aws_ecs_service.web.name
}

data "aws_ecs_task_definition" "worker" {
  task_definition = aws_ecs_task_definition.worker.family
}

data "aws_ecs_container_definition" "app" {
  task_definition = aws_ecs_task_definition.web.arn
  container_name  = "app"
}

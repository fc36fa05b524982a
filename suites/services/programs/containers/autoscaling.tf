data "aws_ami" "linux" {
  most_recent = true
  owners      = ["amazon"]
  name_regex  = "^al2023-ami-2.*x86_64$"
}

resource "aws_iam_instance_profile" "servers" {
  name = "servers"
  role = aws_iam_role.for["ec2"].name
}

resource "aws_launch_configuration" "web" {
  name_prefix                 = "web-"
  image_id                    = data.aws_ami.linux.id
  instance_type               = var.revision == 1 ? "t3.micro" : "t3.small"
  security_groups             = [aws_security_group.main.id]
  iam_instance_profile        = aws_iam_instance_profile.servers.name
  user_data                   = "#!/bin/sh\necho hello"
  associate_public_ip_address = false

  root_block_device {
    volume_size = 20
    volume_type = "gp3"
    encrypted   = true
  }

  ebs_block_device {
    device_name = "/dev/sdb"
    volume_size = 10
  }

  metadata_options {
    http_endpoint = "enabled"
    http_tokens   = "required"
  }

  lifecycle {
    create_before_destroy = true
  }
}

resource "aws_lb_target_group" "web" {
  count    = 3
  name     = "web-${count.index}"
  port     = 80
  protocol = "HTTP"
  vpc_id   = aws_vpc.main.id
}

resource "aws_autoscaling_group" "web" {
  name                 = "web"
  launch_configuration = aws_launch_configuration.web.name
  vpc_zone_identifier  = aws_subnet.main[*].id
  target_group_arns    = [aws_lb_target_group.web[0].arn]
  health_check_type    = "ELB"
  min_size             = var.revision
  max_size             = 4
  termination_policies = ["OldestInstance"]
  enabled_metrics      = slice(["GroupMinSize", "GroupMaxSize"], 0, var.revision)
  suspended_processes  = var.revision == 1 ? ["AZRebalance"] : []

  tag {
    key                 = "Name"
    value               = "web-${var.revision}"
    propagate_at_launch = var.revision == 1
  }

  instance_refresh {
    strategy = "Rolling"
  }

  initial_lifecycle_hook {
    name                 = "start"
    default_result       = "CONTINUE"
    lifecycle_transition = "autoscaling:EC2_INSTANCE_LAUNCHING"
  }

  warm_pool {
    min_size = var.revision
  }
}

resource "aws_launch_template" "workers" {
  name          = "workers"
  image_id      = data.aws_ami.linux.id
  instance_type = var.revision == 1 ? "t3.micro" : "t3.small"

  iam_instance_profile {
    arn = aws_iam_instance_profile.servers.arn
  }

  network_interfaces {
    security_groups = [aws_security_group.main.id]
  }
}

resource "aws_autoscaling_group" "workers" {
  name_prefix           = "workers-"
  vpc_zone_identifier   = aws_subnet.main[*].id
  min_size              = 0
  max_size              = 3
  desired_capacity      = 3 - var.revision
  protect_from_scale_in = false
  force_delete          = true

  launch_template {
    id      = aws_launch_template.workers.id
    version = aws_launch_template.workers.latest_version
  }

  tag {
    key                 = "AmazonECSManaged"
    value               = true
    propagate_at_launch = true
  }

  instance_maintenance_policy {
    min_healthy_percentage = 90
    max_healthy_percentage = 110 + var.revision
  }
}

resource "aws_autoscaling_group" "mixed" {
  name                  = "mixed"
  availability_zones    = slice(data.aws_availability_zones.all.names, 0, 2)
  min_size              = 2
  max_size              = 4
  capacity_rebalance    = true
  protect_from_scale_in = true

  mixed_instances_policy {
    instances_distribution {
      on_demand_percentage_above_base_capacity = 25 * var.revision
      spot_allocation_strategy                 = "capacity-optimized"
    }

    launch_template {
      launch_template_specification {
        launch_template_id = aws_launch_template.plain.id
      }

      override {
        instance_type     = "c5.large"
        weighted_capacity = "2"
      }
    }
  }
}

resource "aws_launch_template" "plain" {
  name     = "plain"
  image_id = data.aws_ami.linux.id
}

resource "aws_autoscaling_attachment" "workers" {
  autoscaling_group_name = aws_autoscaling_group.workers.name
  lb_target_group_arn    = aws_lb_target_group.web[1].arn
}

resource "aws_autoscaling_traffic_source_attachment" "workers" {
  autoscaling_group_name = aws_autoscaling_group.workers.name

  traffic_source {
    identifier = aws_lb_target_group.web[2].arn
    type       = "elbv2"
  }
}

resource "aws_autoscaling_policy" "simple" {
  name                   = "simple"
  autoscaling_group_name = aws_autoscaling_group.web.name
  adjustment_type        = "ChangeInCapacity"
  scaling_adjustment     = var.revision
  cooldown               = 300
}

resource "aws_autoscaling_policy" "steps" {
  name                   = "steps"
  autoscaling_group_name = aws_autoscaling_group.web.name
  policy_type            = "StepScaling"
  adjustment_type        = "ChangeInCapacity"

  step_adjustment {
    metric_interval_lower_bound = 0
    scaling_adjustment          = var.revision
  }
}

resource "aws_autoscaling_policy" "cpu" {
  name                   = "cpu"
  autoscaling_group_name = aws_autoscaling_group.web.name
  policy_type            = "TargetTrackingScaling"

  target_tracking_configuration {
    target_value = 50 + var.revision

    predefined_metric_specification {
      predefined_metric_type = "ASGAverageCPUUtilization"
    }
  }
}

resource "aws_autoscaling_schedule" "morning" {
  scheduled_action_name  = "morning"
  autoscaling_group_name = aws_autoscaling_group.web.name
  min_size               = 2
  max_size               = -1
  desired_capacity       = 3
  recurrence             = "0 ${var.revision} * * *"
}

resource "aws_sns_topic" "scaling" {
  name = "scaling"
}

resource "aws_autoscaling_lifecycle_hook" "drain" {
  name                    = "drain"
  autoscaling_group_name  = aws_autoscaling_group.web.name
  lifecycle_transition    = "autoscaling:EC2_INSTANCE_TERMINATING"
  heartbeat_timeout       = 60 * var.revision
  notification_target_arn = aws_sns_topic.scaling.arn
  role_arn                = aws_iam_role.for["autoscaling"].arn
}

resource "aws_autoscaling_notification" "launches" {
  group_names   = [aws_autoscaling_group.web.name, aws_autoscaling_group.workers.name]
  topic_arn     = aws_sns_topic.scaling.arn
  notifications = slice(["autoscaling:EC2_INSTANCE_LAUNCH", "autoscaling:EC2_INSTANCE_TERMINATE"], 0, var.revision)
}

data "aws_autoscaling_group" "web" {
  name = aws_autoscaling_group.web.id
}

data "aws_autoscaling_groups" "named" {
  depends_on = [aws_autoscaling_group.web]

  filter {
    name   = "tag-key"
    values = ["Name"]
  }
}

data "aws_launch_configuration" "web" {
  name = aws_launch_configuration.web.name
}

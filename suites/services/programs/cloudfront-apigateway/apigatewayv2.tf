resource "aws_apigatewayv2_api" "http" {
  name          = "http"
  protocol_type = "HTTP"
  description   = local.first ? "The first" : null
  tags          = local.tags

  cors_configuration {
    allow_origins = ["https://www.example.org"]
    allow_methods = ["GET", "POST"]
    allow_headers = ["content-type"]
    max_age       = 300 * var.revision
  }
}

resource "aws_apigatewayv2_api" "quick" {
  name          = "quick"
  protocol_type = "HTTP"
  target        = aws_lambda_function.handler.arn
}

resource "aws_apigatewayv2_api" "pets" {
  name          = "pets"
  protocol_type = "HTTP"
  version       = local.pets.info.version
  body          = jsonencode(local.pets)
}

resource "aws_apigatewayv2_vpc_link" "private" {
  name               = "private-${var.revision}"
  subnet_ids         = [aws_subnet.private.id]
  security_group_ids = [aws_security_group.link.id]
  tags               = local.tags
}

resource "aws_apigatewayv2_authorizer" "users" {
  api_id           = aws_apigatewayv2_api.http.id
  name             = "users"
  authorizer_type  = "JWT"
  identity_sources = ["$request.header.Authorization"]

  jwt_configuration {
    audience = ["client-${var.revision}"]
    issuer   = "https://login.example.org"
  }
}

resource "aws_apigatewayv2_authorizer" "function" {
  api_id                            = aws_apigatewayv2_api.http.id
  name                              = "function"
  authorizer_type                   = "REQUEST"
  authorizer_uri                    = aws_lambda_function.handler.invoke_arn
  authorizer_payload_format_version = "2.0"
  enable_simple_responses           = local.first
  identity_sources                  = ["$request.header.X-Key"]
}

resource "aws_apigatewayv2_integration" "function" {
  api_id                 = aws_apigatewayv2_api.http.id
  integration_type       = "AWS_PROXY"
  integration_uri        = aws_lambda_function.handler.invoke_arn
  payload_format_version = "${var.revision}.0"
}

resource "aws_apigatewayv2_integration" "private" {
  api_id             = aws_apigatewayv2_api.http.id
  integration_type   = "HTTP_PROXY"
  integration_method = "ANY"
  integration_uri    = "${replace(aws_lb.private.arn, ":loadbalancer/", ":listener/")}/f2f7dc8efc522ab2"
  connection_type    = "VPC_LINK"
  connection_id      = aws_apigatewayv2_vpc_link.private.id
  request_parameters = { "append:header.revision${var.revision}" = "$context.requestId" }

  response_parameters {
    status_code = 499 + var.revision
    mappings    = { "overwrite:statuscode" = "503" }
  }
  tls_config {
    server_name_to_verify = "app.example.org"
  }
}

resource "aws_apigatewayv2_route" "orders" {
  api_id             = aws_apigatewayv2_api.http.id
  route_key          = "POST /orders"
  target             = "integrations/${aws_apigatewayv2_integration.function.id}"
  authorization_type = local.first ? "JWT" : "CUSTOM"
  authorizer_id      = local.first ? aws_apigatewayv2_authorizer.users.id : aws_apigatewayv2_authorizer.function.id
}

resource "aws_apigatewayv2_route" "rest" {
  api_id    = aws_apigatewayv2_api.http.id
  route_key = "$default"
  target    = "integrations/${aws_apigatewayv2_integration.private.id}"
}

resource "aws_apigatewayv2_stage" "http" {
  api_id          = aws_apigatewayv2_api.http.id
  name            = "$default"
  auto_deploy     = true
  stage_variables = { "revision${var.revision}" = "yes" }
  tags            = local.tags

  access_log_settings {
    destination_arn = aws_cloudwatch_log_group.access.arn
    format          = local.log_format
  }
  default_route_settings {
    throttling_burst_limit = 100
    throttling_rate_limit  = 50 * var.revision
  }
  route_settings {
    route_key                = local.first ? aws_apigatewayv2_route.orders.route_key : aws_apigatewayv2_route.rest.route_key
    detailed_metrics_enabled = true
  }
}

resource "aws_apigatewayv2_domain_name" "http" {
  domain_name = "http.example.org"
  tags        = local.tags

  domain_name_configuration {
    certificate_arn = local.certificate
    endpoint_type   = "REGIONAL"
    security_policy = "TLS_1_2"
    ip_address_type = local.first ? "ipv4" : "dualstack"
  }
}

resource "aws_apigatewayv2_api_mapping" "http" {
  domain_name     = aws_apigatewayv2_domain_name.http.id
  api_id          = aws_apigatewayv2_api.http.id
  stage           = aws_apigatewayv2_stage.http.id
  api_mapping_key = local.first ? null : "v2"
}

resource "aws_apigatewayv2_api" "socket" {
  name                       = "socket"
  protocol_type              = "WEBSOCKET"
  route_selection_expression = "$request.body.action"
}

resource "aws_apigatewayv2_model" "message" {
  api_id       = aws_apigatewayv2_api.socket.id
  name         = "Message"
  content_type = "application/json"
  schema       = jsonencode({ type = "object", title = "Message ${var.revision}" })
}

resource "aws_apigatewayv2_integration" "socket" {
  api_id                        = aws_apigatewayv2_api.socket.id
  integration_type              = "MOCK"
  template_selection_expression = "200"
  request_templates             = { "200" = jsonencode({ statusCode = 200, revision = var.revision }) }
}

resource "aws_apigatewayv2_integration_response" "socket" {
  api_id                   = aws_apigatewayv2_api.socket.id
  integration_id           = aws_apigatewayv2_integration.socket.id
  integration_response_key = local.first ? "/200/" : "$default"
}

resource "aws_apigatewayv2_route" "connect" {
  api_id                              = aws_apigatewayv2_api.socket.id
  route_key                           = "$connect"
  target                              = "integrations/${aws_apigatewayv2_integration.socket.id}"
  route_response_selection_expression = "$default"

  request_parameter {
    request_parameter_key = "route.request.header.revision${var.revision}"
    required              = true
  }
}

resource "aws_apigatewayv2_route_response" "connect" {
  api_id             = aws_apigatewayv2_api.socket.id
  route_id           = aws_apigatewayv2_route.connect.id
  route_response_key = "$default"
  response_models    = { "revision${var.revision}" = aws_apigatewayv2_model.message.name }
}

resource "aws_apigatewayv2_deployment" "socket" {
  api_id      = aws_apigatewayv2_route.connect.api_id
  description = "Revision ${var.revision}"
}

resource "aws_apigatewayv2_stage" "socket" {
  api_id        = aws_apigatewayv2_api.socket.id
  name          = "live"
  deployment_id = aws_apigatewayv2_deployment.socket.id
  depends_on    = [aws_api_gateway_account.main]

  default_route_settings {
    logging_level = local.first ? "INFO" : "ERROR"
  }
}

data "aws_apigatewayv2_api" "http" {
  api_id = aws_apigatewayv2_api.http.id
}

data "aws_apigatewayv2_apis" "sockets" {
  protocol_type = aws_apigatewayv2_api.socket.protocol_type
}

data "aws_apigatewayv2_vpc_link" "private" {
  vpc_link_id = aws_apigatewayv2_vpc_link.private.id
}

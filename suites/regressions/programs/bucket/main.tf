provider "aws" {}

resource "aws_s3_bucket" "assets" {
  bucket_prefix = "assets-"
}

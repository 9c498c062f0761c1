apiVersion: v2
name: plumb
description: A highly available Vertical Pod Autoscaler
type: application
version: 0.2.0
appVersion: 0.2.0
keywords: [autoscaling, vpa]

# Servers of a game under Agones. Make the key and the volume first:
#
#   kubectl create secret generic race --from-literal=key="$(openssl rand -hex 32)"
#
# and a claim named race-matches that every node can mount.
apiVersion: agones.dev/v1
kind: Fleet
metadata:
  name: race
spec:
  replicas: 2
  template:
    spec:
      # One for each match that a server is to hold, named for its container port.
      ports:
        - { name: udp-7000, containerPort: 7000, protocol: UDP, portPolicy: Dynamic }
        - { name: udp-7001, containerPort: 7001, protocol: UDP, portPolicy: Dynamic }
        - { name: udp-7002, containerPort: 7002, protocol: UDP, portPolicy: Dynamic }
        - { name: udp-7003, containerPort: 7003, protocol: UDP, portPolicy: Dynamic }
        - { name: udp-7004, containerPort: 7004, protocol: UDP, portPolicy: Dynamic }
        - { name: udp-7005, containerPort: 7005, protocol: UDP, portPolicy: Dynamic }
        - { name: udp-7006, containerPort: 7006, protocol: UDP, portPolicy: Dynamic }
        - { name: udp-7007, containerPort: 7007, protocol: UDP, portPolicy: Dynamic }
      health:
        periodSeconds: 5
        failureThreshold: 3
      template:
        spec:
          # Longer than --longest-s.
          terminationGracePeriodSeconds: 3660
          containers:
            - name: server
              image: race-server:0.1.0
              env:
                # Only the pod's own address has this port. Let only the matchmaker and Prometheus reach it.
                - { name: RETICK_FLEET_CONTROL, value: "0.0.0.0:7700" }
                - { name: RETICK_FLEET_BIND, value: "0.0.0.0" }
                - { name: RETICK_FLEET_DATA, value: /matches }
                - name: RETICK_FLEET_KEY
                  valueFrom:
                    secretKeyRef: { name: race, key: key }
              volumeMounts:
                - { name: matches, mountPath: /matches }
          volumes:
            - name: matches
              persistentVolumeClaim: { claimName: race-matches }
